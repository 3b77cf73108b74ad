// Package e2e tests the built program with real Temporal, real Pi and real SQLite.
package e2e
