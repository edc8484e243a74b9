// Package paraver reads Paraver traces: the .prv, with its .pcf and .row.
package paraver

// ClusterEvent is the event type that holds cluster ids.
const ClusterEvent = 90000001
