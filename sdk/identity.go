package sdk

import (
	"slices"

	"github.com/outboard-cfn/outboard/internal/engine"
)

// Kind is how a vendor tells its objects apart. It decides how a Create finds out that an object is
// someone else's, and how it finds its own again after a lost reply.
type Kind int

const (
	// Named is an object that its create-only properties name, such as a database. Create begins with
	// a Read. If the object can bear no stamp, "it was absent" is saved before anything is made.
	Named = Kind(engine.Named)

	// Stamped is an object whose id the vendor chooses, and whose name may repeat or is missing. It is
	// found again by its stamp, among what List or Find returns. If overlapping calls make twins, all
	// but one are deleted. Report Object.Created if the vendor has it. If the object can bear no stamp,
	// set Name: it is then made under a temporary name, and Update renames it a second later.
	Stamped = Kind(engine.Stamped)

	// UniqueName is an object whose id the vendor chooses, and whose name is unique under its parents
	// and can be changed in place. Create begins by looking for that name. If the object can bear no
	// stamp, it is made under a temporary name, and Update renames it a second later.
	UniqueName = Kind(engine.UniqueName)

	// Upsert is a setting or a membership, which one call both makes and changes. It is looked for as
	// a Named object is. Update does Create's work too, and runs only after a Read has found the object.
	Upsert = Kind(engine.Upsert)
)

// Identity says what names an object. A stamp marks one as the work of one Create. It is a short
// text such as "outboard_v1_3c469e9d6c5875d37a43f353d4f88e61". Where another stack could make an object
// with the same Id, the stamp also names the stack, and no other stack's Delete is let through.
type Identity struct {
	Kind Kind

	// Key names the string and integer properties that the Id is made of, parents first. They are
	// create-only, apart from the vendor's own id, which is read-only. Changing the list changes every Id.
	Key []string
	// AddedKey names optional create-only properties that joined the key in a later release. An Id has
	// them only where one is given, so the Ids that stacks hold stay as they are.
	AddedKey []string

	// Name is the property that holds the object's name. UniqueName needs it. With Stamped, it tells
	// a twin from a copy that someone made by hand.
	Name string

	// StampIn is a text property, such as Description, at whose end the stamp is kept in brackets.
	// Handlers see it as part of the text, and users never do. Keep the property's maxLength 48
	// characters below the vendor's.
	StampIn string
	// StampSeparator goes between the text and the stamp. The default is a space.
	StampSeparator string

	// OwnStamp says that the handlers keep the stamp in a place that is no property. Create stores
	// Change.Stamp together with the object, and Read and List report it in Object.Stamp.
	OwnStamp bool

	// DraftName, if set, makes the temporary name of an object from its real one and a suffix
	// such as "outboard-v1-3c469e9d6c5875d3". The default is the suffix alone.
	DraftName func(name, suffix string) string
}

func (i Identity) erased() engine.Identity {
	return engine.Identity{
		Kind: engine.Kind(i.Kind), Key: slices.Concat(i.Key, i.AddedKey), Added: len(i.AddedKey), Name: i.Name,
		StampIn: i.StampIn, StampSeparator: i.StampSeparator, OwnStamp: i.OwnStamp, DraftName: i.DraftName,
	}
}
