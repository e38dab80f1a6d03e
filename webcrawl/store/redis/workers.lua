-- On the control keys: workers, and the reservations and claims that end with them.

local WORKERS, RESERVED, SHARES = prefix .. 'workers', prefix .. 'reserved', prefix .. 'shares'

function op.join(args)
  refuse_if_full()
  write('HSETNX', MEMBERS, args.worker, '0 0')
  if args.record then set_field(WORKERS, args.worker, args.record) end
end

function op.heartbeat(args)
  write('HSET', WORKERS, caller, args.record)
  write('HSET', state, 'clock_reading', args.clock_reading)
  local wanted = {}
  for host, holder in pairs(whole_hash(WANTED)) do
    if holder == caller then wanted[#wanted + 1] = host end
  end
  return {
    revision = read('HGET', state, 'revision'),
    workers = whole_hash(WORKERS),
    wanted = wanted,
    journal = whole_hash(JOURNAL),
    time = read('TIME'),
    clock_shift = read('HGET', state, 'clock_shift'),
  }
end

-- Of several workers that see the server's clock jump, the first decides.
function op.shift_clock(args)
  if tonumber(read('HGET', state, 'clock_shift') or 0) == tonumber(args.old) then
    write('HSET', state, 'clock_shift', args.new)
  end
  return { time = read('TIME'), clock_shift = read('HGET', state, 'clock_shift') }
end

function op.ask_for(args)
  for host, holder in pairs(args.holders) do
    if read('HEXISTS', MEMBERS, holder) == 1 then set_field(WANTED, host, holder) end
  end
end

-- RESERVED sums each limit's reservations, so a call's work doesn't grow with the fleet.
local function reserve(worker, wants)
  local before = read('HGET', SHARES, worker)
  local old, new, grants, names = before and cmsgpack.unpack(before) or {}, {}, {}, {}
  local has_changed = false
  for name in pairs(wants) do names[#names + 1] = name end
  for name in pairs(old) do
    if not wants[name] then names[#names + 1] = name end
  end
  local all_spent, totals = hash_values(prefix .. 'spent', names), hash_values(RESERVED, names)
  for i, name in ipairs(names) do
    local taken, rivals = string.match(totals[i] or '0 0', '(%d+) (%d+)')
    taken, rivals = taken - (old[name] or 0), rivals - (old[name] and 1 or 0)
    if wants[name] then
      local amount, limit, spent = wants[name][1], wants[name][2], all_spent[i] or '0'
      local granted = math.max(0, math.min(amount, limit - spent - taken))
      grants[name] = { whole(granted), spent, rivals }
      local held = math.max(granted, wants[name][3])
      if amount > 0 then new[name], taken, rivals = held, taken + held, rivals + 1 end
    end
    if new[name] ~= old[name] then
      has_changed = true
      set_field(RESERVED, name, rivals > 0 and whole(taken) .. ' ' .. rivals)
    end
  end
  if has_changed then set_field(SHARES, worker, next(new) ~= nil and cmsgpack.pack(new)) end
  return grants
end

function op.reserve(args)
  return reserve(caller, args.wants)
end

-- All of a page's fingerprints or none, so two workers never wait for each other.
function op.claim(args)
  local won = {}
  for i, fingerprints in ipairs(args.pages) do
    won[i] = true
    for _, owner in ipairs(hash_values(CLAIMS, fingerprints)) do
      if owner then won[i] = false end
    end
    if won[i] then
      for _, fingerprint in ipairs(fingerprints) do set_field(CLAIMS, fingerprint, caller) end
    end
  end
  return won
end

function op.unclaim(args)
  for i, owner in ipairs(hash_values(CLAIMS, args.fingerprints)) do
    if owner == caller then set_field(CLAIMS, args.fingerprints[i], false) end
  end
end

-- The worker stays listed, as long expired, so that others finish what its retirer doesn't.
function op.fence(args)
  local record = read('HGET', WORKERS, args.worker)
  if record then
    local expires, report = string.match(record, '^(%S+) (.*)$')
    if args.if_expired_by and tonumber(expires) > args.if_expired_by then return false end
    set_field(WORKERS, args.worker, '0 ' .. report)
    set_field(RETIRING, args.worker, '')
    set_field(MEMBERS, args.worker, false)
  end
  return true
end

-- Returns the cursor to go on with.
function op.forget(args)
  publish_ready(args.ready)
  local page = read('HSCAN', CLAIMS, args.cursor, 'COUNT', 5 * AT_ONCE)
  for i = 1, #page[2], 2 do
    if page[2][i + 1] == args.worker then set_field(CLAIMS, page[2][i], false) end
  end
  if page[1] == '0' then
    reserve(args.worker, {})
    for host, holder in pairs(whole_hash(WANTED)) do
      if holder == args.worker then set_field(WANTED, host, false) end
    end
    set_field(WORKERS, args.worker, false)
    set_field(RETIRING, args.worker, false)
  end
  return page[1]
end
