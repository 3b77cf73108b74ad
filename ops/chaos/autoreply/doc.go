// Package autoreply holds the chaos campaign of desktop auto-reply, and its benchmark.
package autoreply
