resource "postgresql_role" "owner_000" {
  name     = "owner_000"
  login    = true
  password = "for-a-benchmark"
}

resource "postgresql_role" "app_000" {
  name     = "app_000"
  login    = true
  password = "for-a-benchmark"
}

resource "postgresql_database" "service_000" {
  name  = "service_000"
  owner = postgresql_role.owner_000.name
}

resource "postgresql_grant" "connect_000" {
  role        = postgresql_role.app_000.name
  database    = postgresql_database.service_000.name
  object_type = "database"
  privileges  = ["CONNECT"]
}

resource "postgresql_grant" "usage_000" {
  role        = postgresql_role.app_000.name
  database    = postgresql_database.service_000.name
  schema      = "public"
  object_type = "schema"
  privileges  = ["USAGE"]
}

resource "postgresql_default_privileges" "tables_000" {
  role        = postgresql_role.app_000.name
  database    = postgresql_database.service_000.name
  owner       = postgresql_role.owner_000.name
  schema      = "public"
  object_type = "table"
  privileges  = ["SELECT"]
}
