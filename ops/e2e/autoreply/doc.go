// Package autoreply holds the end-to-end tests of desktop auto-reply: the built binary and embedded Temporal,
// with a simulated store, a scripted Ollama and a controller that the test plays.
package autoreply
