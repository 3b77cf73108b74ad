// Package chaos tests the promises under seeded faults, with the built program, real Temporal and real Pi.
// docs/chaos.md describes the method.
package chaos
