package workers

func (w *process) peers() feature { return feature{} }
