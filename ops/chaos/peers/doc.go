// Package peers is the chaos campaign for peer mail, and the benchmark of its hook.
//
// CHAOS_SEED picks the faults. With CHAOS_FAULTS set, to any number, 1,000 messages go each way; without, a few.
package peers
