package control

// Channels is the part of Status that belongs to the channels beside the chat bridge.
type Channels struct{}
