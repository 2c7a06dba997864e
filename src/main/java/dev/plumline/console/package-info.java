/**
 * What people read: progress, summaries, failures and the log, with passwords hidden, and the exit
 * status. It writes nothing to the target.
 */
package dev.plumline.console;
