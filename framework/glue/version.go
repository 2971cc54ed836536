package glue

// AtLeastVersion2 is as [AtLeastVersion1], for a runtime that reads migrations
// whose versions have digits of their checksums, and 7 as Sunday, and that has [Client]
// and the statements which are the same for every queue.
const AtLeastVersion2 = true
