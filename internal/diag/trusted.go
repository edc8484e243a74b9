package diag

// Trusted is embedded by the module's own sources of events. They keep the rules of
// package trace whatever their input, so a reading spares the time that it takes to check each event.
type Trusted struct{}

func (Trusted) trusted() {}

// IsTrusted reports whether a source embeds [Trusted].
func IsTrusted[T any](source T) bool {
	_, ok := any(source).(interface{ trusted() })
	return ok
}
