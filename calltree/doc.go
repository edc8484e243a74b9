// Package calltree holds call trees with their metrics, and the algebra that
// selects their nodes.
package calltree
