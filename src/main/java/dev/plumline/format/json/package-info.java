/**
 * Plain JSON, and the cutting of any JSON file into records. Knows nothing of what CDC formats put
 * in them.
 */
package dev.plumline.format.json;
