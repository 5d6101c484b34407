package database

import (
	"strings"

	"github.com/outboard-cfn/outboard/internal/db"
	"github.com/outboard-cfn/outboard/resource/postgresql"
	"github.com/outboard-cfn/outboard/sdk"
)

// encodings are those that a database can have, spelt as the server reads them back.
const encodings = "UTF8 SQL_ASCII LATIN1 LATIN2 LATIN3 LATIN4 LATIN5 LATIN6 LATIN7 LATIN8 LATIN9 LATIN10 " +
	"ISO_8859_5 ISO_8859_6 ISO_8859_7 ISO_8859_8 KOI8R KOI8U MULE_INTERNAL EUC_CN EUC_JP EUC_JIS_2004 EUC_KR EUC_TW " +
	"WIN866 WIN874 WIN1250 WIN1251 WIN1252 WIN1253 WIN1254 WIN1255 WIN1256 WIN1257 WIN1258"

func validate(m *Model) (problems sdk.Problems) {
	postgresql.CheckName(&problems, "Name", m.Name)
	postgresql.CheckRole(&problems, "Owner", m.Owner)
	if m.Name != nil && strings.HasPrefix(*m.Name, draftMark) {
		problems.Add("Name", "begins with %s, which marks databases that are still being made: choose another name", draftMark)
	}
	if m.Encoding != nil {
		switch spelling := spellingOf(*m.Encoding); spelling {
		case *m.Encoding:
		case "":
			problems.Add("Encoding", "%q is not how PostgreSQL names a database's encoding: choose from %s", *m.Encoding, strings.ReplaceAll(encodings, " ", ", "))
		default:
			problems.Add("Encoding", "%q would read back as %s: write that", *m.Encoding, spelling)
		}
	}
	postgresql.CheckSettings(&problems, m.Settings)
	if strings.ContainsRune(sdk.Value(m.IcuLocale), 0) {
		problems.Add("IcuLocale", "holds a NUL character: remove it")
	}
	switch {
	case m.Locale == nil:
	case *m.Locale == "POSIX":
		problems.Add("Locale", `"POSIX" would read back as C: write that`)
	case strings.ContainsRune(*m.Locale, 0):
		problems.Add("Locale", "holds a NUL character: remove it")
	}
	return problems
}

func permit(client *postgresql.Client, m *Model) error {
	return client.Permit(m.Server, postgresql.WithRolesIn(db.Names{"Name": m.Name, "Owner": m.Owner}, m.Settings))
}

func spellingOf(encoding string) string {
	letters := strings.NewReplacer("-", "", "_", "")
	for known := range strings.FieldsSeq(encodings) {
		if strings.EqualFold(letters.Replace(known), letters.Replace(encoding)) {
			return known
		}
	}
	return ""
}
