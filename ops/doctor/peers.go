package doctor

import "context"

func peers(context.Context, Installation) []Check { return nil }
