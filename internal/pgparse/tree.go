package pgparse

import (
	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// Strings reads a list of string nodes, such as the parts of a name.
func Strings(nodes []*pg.Node) []string {
	parts := make([]string, len(nodes))
	for i, node := range nodes {
		parts[i] = node.GetString_().GetSval()
	}
	return parts
}

// Walk calls visit for root and all below it, except below a node for which
// visit returns false.
func Walk(root proto.Message, visit func(proto.Message) bool) {
	if !visit(root) {
		return
	}
	root.ProtoReflect().Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		switch {
		case field.Message() == nil:
		case field.IsList():
			for i := range value.List().Len() {
				Walk(value.List().Get(i).Message().Interface(), visit)
			}
		default:
			Walk(value.Message().Interface(), visit)
		}
		return true
	})
}

// Location is the byte offset of a node's own token, or else of the first one
// below it. It is -1 if the parser recorded none.
func Location(node proto.Message) int32 {
	found := int32(-1)
	Walk(node, func(m proto.Message) bool {
		if placed, ok := m.(interface{ GetLocation() int32 }); ok && found < 0 {
			found = placed.GetLocation()
		}
		return found < 0
	})
	return found
}
