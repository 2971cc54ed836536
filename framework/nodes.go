package framework

// Nodes has the statements for a shard go straight to the Citus node that holds it, so that
// the coordinator does not limit the messages a second. It is for [Config] and a client's
// WithNodes. The zero value suits a program that reaches the nodes as the coordinator does.
//
// A node is connected to with the pool's own role, database and settings. Whatever is meant for
// a node that cannot be reached, or that proves to be another server, goes through the coordinator.
type Nodes struct {
	// Address is given a node's "host:port" as the coordinator knows it, and returns the
	// one at which this program reaches it, or "" to leave that node to the coordinator.
	// The default changes nothing.
	Address func(node string) string

	// MaxConns limits the connections to each node. The default is 8, and the least is 4.
	// NewWorker refuses fewer; WithNodes, which returns no error, takes 4 in their place.
	MaxConns int
}
