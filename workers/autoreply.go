package workers

func (w *process) autoreply() feature { return feature{} }
