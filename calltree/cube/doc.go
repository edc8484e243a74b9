// Package cube reads the Cube 4 profiles (.cubex) that Score-P and Scalasca write.
//
// [ReadFile] and [Read] return a [calltree.Profile], so every selection and query applies.
// Its nodes are the call paths. Each has the source file and the first line of its region,
// and the attributes "paradigm" (such as "mpi" or "openmp") and "role" (such as "barrier").
// Call paths that differ only in their call site or parameters become one node.
//
// # Metrics
//
// A metric has its unique name, such as "time" or "mpi_latesender", and is inclusive or
// exclusive as it is stored. The value of a rank combines those of its threads and devices,
// so "time" counts thread-seconds. How values combine follows from their type:
//
//	integers, DOUBLE, FLOAT   add up
//	MINDOUBLE, MAXDOUBLE      the least or the greatest holds, of the threads that have one
//	TAU_ATOMIC                its sum is read, and adds up
//	RATE                      a mean, weighted by its denominator
//
// Metrics of other types, and those that are only a CubePL formula, are left out with a
// warning. In Cube's tree of metrics a parent includes its children, and so it does here.
//
// # Metadata
//
// "mpi.world.size" counts the processes, and "threads" the most CPU threads of any.
// The file's own attributes, such as "Creator", keep their keys.
package cube
