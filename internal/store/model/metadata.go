package model

// MetadataBytes bounds the keys and values of a message's metadata together.
const MetadataBytes = 2000
