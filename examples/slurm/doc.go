// Package slurm holds no code, but two sbatch templates to copy: cluster.sbatch
// runs the example cluster on many machines, and query.sbatch the example query.
// Each says at its top how it is used.
package slurm
