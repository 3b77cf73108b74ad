package workers

func (w *process) housekeeping() feature { return feature{} }
