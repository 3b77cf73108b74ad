// Package replaytests holds histories that today's workflows must still replay. `make histories` records them, and nobody edits them.
package replaytests
