package doctor

import "context"

func autoreply(context.Context, Installation) []Check { return nil }
