const net = sum;
const tax = 0.19;
