/**
 * Puts rows and rejects into staging tables, and says where they are. It never touches a target
 * table, and does not know when a commit comes.
 */
package dev.plumline.stage;
