package proxy

// Stop ends the work that outlasts a client, so that the requests under way can end.
func (p *Proxy) Stop() { p.cancel() }
