package engine

import "precis/internal/chat"

// Address says where an engine is, and which of its models to use.
type Address struct{ URL, Key, Name string }

// locate returns the engine's present address, and forgets what was learned at another.
func (c *Client) locate() (Address, error) {
	if c.Locate == nil {
		return Address{URL: c.URL, Key: c.Key, Name: c.Name}, nil
	}
	address, err := c.Locate()
	if err != nil {
		return Address{}, &chat.Error{Code: chat.CodeNotReady, Cause: err, Text: err.Error()}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if address != c.address {
		c.address = address
		c.models, c.others, c.scales = nil, nil, nil
		c.owner = ""
		c.renames.Store(false)
	}
	return address, nil
}

// named returns the model that the user named, or "".
func (c *Client) named() string {
	address, _ := c.locate() // the request that follows reports it
	return address.Name
}
