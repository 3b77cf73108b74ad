package config

// PeerSettings are part of Settings.
type PeerSettings struct{}

func (s *PeerSettings) table() []setting { return nil }
