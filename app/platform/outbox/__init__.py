"""Events, stored in the transaction of their change, for the systems that subscribe to them."""
