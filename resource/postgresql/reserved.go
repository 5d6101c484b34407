package postgresql

import "slices"

// ReservesDatabase reports whether a database is the server's, RDS's, or the one that this session
// is in. Outboard neither lists nor changes those.
func (c *Conn) ReservesDatabase(name string) bool {
	return slices.Contains([]string{c.Database, "postgres", "template0", "template1", "rdsadmin"}, name)
}

// ReservesRole reports whether a role is the admin or RDS's. Outboard neither lists nor changes those.
func (c *Conn) ReservesRole(name string) bool {
	return slices.Contains([]string{
		c.Admin, "rds_ad", "rds_extension", "rds_iam", "rds_password", "rds_replication", "rds_reserved", "rds_superuser",
		"rdsadmin", "rdsproxyadmin", "rdsrepladmin", "rdstopmgr", "rdswriteforwarduser",
	}, name)
}

// RetainAdvice is the way out for a stack that holds something reserved. Once its deletion has failed, it cannot be updated.
const RetainAdvice = "let it go with DeletionPolicy: Retain or, if the stack is being deleted, delete again and retain this resource"
