package workflows

func autoreplyWorkflows() []any    { return nil }
func autoreplyCommands() []command { return nil }
