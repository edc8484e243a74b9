// Package paraver reads Paraver traces: the .prv, with its .pcf and .row.
package paraver
