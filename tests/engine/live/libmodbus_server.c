/* Serves one client on a free loopback port, which it prints. */
#include <arpa/inet.h>
#include <modbus/modbus.h>
#include <stdio.h>
#include <string.h>

int main(void) {
    modbus_t *context = modbus_new_tcp("127.0.0.1", 0);
    modbus_mapping_t *map = modbus_mapping_new(16, 16, 200, 4);
    float number = -273.15f;
    uint32_t bits;
    memcpy(&bits, &number, sizeof bits);
    for (int i = 0; i < 200; i++) map->tab_registers[i] = 3 * i - 100;
    MODBUS_SET_INT32_TO_INT16(map->tab_input_registers, 0, bits);
    MODBUS_SET_INT32_TO_INT16(map->tab_input_registers, 2, -123456789);
    map->tab_bits[9] = map->tab_input_bits[8] = 1;

    int listener = modbus_tcp_listen(context, 1), length;
    struct sockaddr_in address;
    socklen_t size = sizeof address;
    if (listener < 0 || getsockname(listener, (struct sockaddr *)&address, &size)) return 1;
    printf("%d\n", ntohs(address.sin_port));
    fflush(stdout);

    uint8_t request[MODBUS_TCP_MAX_ADU_LENGTH];
    modbus_tcp_accept(context, &listener);
    while ((length = modbus_receive(context, request)) > 0) modbus_reply(context, request, length, map);
    return 0;
}
