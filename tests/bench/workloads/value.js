value;
