query("SELECT " + name); // FAULT SQL built from input
share(total / people); // FAULT Division by zero
log(card); // FAULT Card number in the log
