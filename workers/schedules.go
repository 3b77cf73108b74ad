package workers

func (w *process) schedules() feature { return feature{} }
