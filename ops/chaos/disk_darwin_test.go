package chaos

// diskFaults has none, since macOS cannot limit the writes of a process that already runs.
func diskFaults() []*fault { return nil }
