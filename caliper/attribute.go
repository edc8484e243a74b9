package caliper

// An Attribute is a key of records or globals.
type Attribute struct {
	Name       string
	Alias      string // the name to show, or ""
	Unit       string // as stored, such as "sec", or ""
	Type       Type
	Properties Properties
}

// A Type is how the values of an attribute are stored, by Caliper's name for it.
type Type string

// These types have a meaning beyond their text. Others, such as "usr", are text.
const (
	Int     Type = "int"
	Uint    Type = "uint"
	Double  Type = "double"
	Bool    Type = "bool"
	Address Type = "addr" // hexadecimal, with no prefix
	String  Type = "string"
)

func (t Type) numeric() bool { return t == Double || t == Uint || t == Int }

// Properties are the flags of an attribute, as Caliper numbers them.
type Properties uint32

// These are the properties that a reader of records needs.
const (
	Nested       Properties = 256  // Its values are steps of the region path.
	Global       Properties = 512  // It describes the whole run.
	Aggregatable Properties = 2048 // It is a metric, though not every metric says so.

	hidden Properties = 128 // It is a partial result of Caliper's own, which readers leave out.
)

// Column returns the name under which Hatchet and Thicket show the attribute:
// its alias if it has one, with "rank", "time" and "time (inc)" for the names
// that old files use instead.
func (a *Attribute) Column() string {
	name := a.Name
	if a.Alias != "" {
		name = a.Alias
	}
	switch name {
	case rankAttribute:
		return "rank"
	case "sum#time.duration", "sum#avg#sum#time.duration":
		return "time"
	case "inclusive#sum#time.duration", "sum#avg#inclusive#sum#time.duration":
		return "time (inc)"
	}
	return name
}

const (
	rankAttribute     = "mpi.rank"
	callPathAttribute = "source.function#callpath.address"
)
