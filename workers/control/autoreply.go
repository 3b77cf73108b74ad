package control

// AutoreplyStatus describes desktop auto-reply.
type AutoreplyStatus struct{}
