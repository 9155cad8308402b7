const down = () => down() + 1;
down();
