package config

// AutoreplySettings are part of Settings.
type AutoreplySettings struct{}

func (s *AutoreplySettings) table() []setting { return nil }
