package pgparse

import (
	"slices"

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
	// The order of Range differs between builds, and positions in errors must not.
	var fields []protoreflect.FieldDescriptor
	message := root.ProtoReflect()
	message.Range(func(field protoreflect.FieldDescriptor, _ protoreflect.Value) bool {
		if field.Message() != nil {
			fields = append(fields, field)
		}
		return true
	})
	slices.SortFunc(fields, func(a, b protoreflect.FieldDescriptor) int { return a.Index() - b.Index() })
	for _, field := range fields {
		value := message.Get(field)
		if !field.IsList() {
			Walk(value.Message().Interface(), visit)
			continue
		}
		for i := range value.List().Len() {
			Walk(value.List().Get(i).Message().Interface(), visit)
		}
	}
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
