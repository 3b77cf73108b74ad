package workers

func (w *process) metrics() feature { return feature{} }
