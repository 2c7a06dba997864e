/**
 * What flows between the operators, and how it crosses the network. It knows nothing of where a
 * change was read or how it is written.
 */
package dev.plumline.change;
