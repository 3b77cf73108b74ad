package control

// PeersStatus describes the links to other agents.
type PeersStatus struct{}
