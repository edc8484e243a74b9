// Package slurm holds no code, but sbatch templates to copy. Each runs the example of its
// name on many machines, and says at its top how it is used.
package slurm
