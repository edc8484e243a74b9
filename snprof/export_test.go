package snprof

// The readers of the device's reports, for damaged input that needs no folder.
var (
	ReadSections = readSections
	ReadStages   = readStages
)
