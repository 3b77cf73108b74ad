// Package schedules is the chaos campaign for scheduled prompts. CHAOS_SEED picks the faults, and it makes a twentieth of CHAOS_FAULTS.
package schedules
