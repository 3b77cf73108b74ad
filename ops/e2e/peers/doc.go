// Package peers tests peer mail end to end, between real workers.
package peers
