/**
 * The work schema: its format, who holds a name, and what each commit did. It never touches a
 * target table.
 */
package dev.plumline.ledger;
