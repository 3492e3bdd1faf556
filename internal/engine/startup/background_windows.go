package startup

// keepRunningInBackground has nothing to do where there is no job control.
func keepRunningInBackground() {}
